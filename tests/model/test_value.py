import pytest

from onrecord.model.queries import Selection


def test_an_unknown_field_is_refused():
    with pytest.raises(TypeError, match="Selection has no field 'packk'"):
        Selection(packk="work")
    with pytest.raises(TypeError, match="Selection has no field 'trust'"):
        Selection().replace(trust=("told",))
