import json
import random
import re
import uuid
from pathlib import Path

import pytest

from fake_credentials import HEX, armour, draw, fake
from onrecord.policy.credentials.redaction import redact

VENDORS = [
    *("anthropic", "aws", "card", "github", "gitlab", "google", "huggingface", "jwt", "npm"),
    *("openai", "pypi", "sendgrid", "slack", "stripe", "twilio"),
]

PASSWORD_IN_SYNTAX = """
postgres://report_ro:{}@pg.lakeside.example:5432/metrics
redis://:{}@cache.example
app:{}@tcp(db.example:3306)/shop
Server=db;User Id=sa;Password={};Encrypt=true
https://shop.example/login?user=ana&password={}&next=home
export DB_PASSWORD={}
PGPASSWORD='{}' psql -h db
SMTP_PASS={} make mail
{{"user": "ana", "password": "{}"}}
{{\\"password\\": \\"{}\\"}}
  password: {}
connect(user="ana", password="{}")
<password>{}</password>
deploy --password {} --verbose
deploy --db-password={}
curl -s -u ana:{} https://api.example
mysql -u root -p{} shop
sshpass -p {} ssh box
docker login -u ana -p {} registry.example
redis-cli -h cache -a {}
CREATE USER ana IDENTIFIED BY '{}';
"""

PASSWORD_IN_PROSE = """
my DB password is {}
**The password is {}**
**Staging** password: {}
The password for the staging box is {}.
The password for db.lakeside.example is {}, and it expires in May.
I changed the wifi password to {} and told Ana.
I changed the router password. It's now {}.
Log in as admin with {}.
The credentials are admin / {}
{} is the wifi password.
Use {} as the password.
The password for db:5432 is {} in case you need it.
username ana, password {}
My passphrase is "{}".
La contraseña del correo es {}.
Das WLAN-Passwort lautet {}.
Mein Kennwort für den Server ist {}.
Le mot de passe du routeur est {}.
Mot de passe : {}
サーバーのパスワードは{}です。
パスワードは「{}」です。
数据库密码是{}，请保密。
密码：{}
"""

RANDOM_PASSWORD_IN_PROSE = """
The password, which Ana set last week, is {}.
Ana sent {} when I asked her for the password.
user ana, password {}
Password ({}) expires in May.
Sign in to the router using {}.
The old password was wrong, so try {} instead.
Keep this safe: {}. That's the admin password.
ssh into the box as deploy with {}
The keystore is protected with {}.
Inicia sesión como admin con {}.
Melde dich als admin mit {} an.
Connecte-toi avec {}.
{}がWi-Fiのパスワードです。
adminと{}でログインしてください。
用admin和{}登录。
"""

TOKENS = """
The webhook signing secret is {}.
The API key for the weather service is {}.
{} is the deploy token.
Use {} to authenticate.
The Mailgun key is {}
I rotated the token to {} yesterday.
Authorization: Bearer {}
curl -H "X-Api-Key: {}" https://api.example
https://api.example/v1?access_token={}&page=2
https://{}@git.example/repo.git
SECRET_KEY_BASE={}
client_secret: {}
MAILER_KEY={}
deploy --token {}
Der API-Schlüssel lautet {}.
La clave de API es {}.
Le jeton d'accès est {}.
APIキーは{}です。
访问令牌是{}。
"""

PINS = """
My PIN is {}.
The PIN for the blue card is {}
{} is my PIN.
SIM PIN {}
The phone's passcode is {}.
Die Geheimzahl lautet {}.
Mon code PIN est {}.
El PIN de la tarjeta es {}.
暗証番号は{}です。
PIN码是{}。
"""

HARMLESS = """
The password is rotated monthly.
The password is weak, and the old password was worse.
The password is case-sensitive.
The password must be 12 characters long.
The password policy is strict.
The password is stored using bcrypt.
Passwords are hashed with Argon2id.
Password hashing using **Argon2**
**Password hashing**: `Argon2`
**Password recovery:** by email only
**Never log the password anywhere**.
Passwords: `bcrypt/Argon2id`
Login with Web3Auth
Login: src/web3auth/login.ts
Auth token: src/lib/s3client/token.go
API key: see docs/web3auth/Setup2.md
Private key: @web3auth/ethereum-provider
const token = response.data.accessToken;
token = session?.user?.refreshToken
secret: props.clientSecret
Authorization: Bearer response.data.accessToken
Log in as administrator and choose a new password.
Log in with Okta, or sign in with Office365.
Log in as admin with sudo.
What is the wifi password?
Bitwarden is my password manager.
The password is in 1Password under Staging.
Password: see the runbook.
The password reset ticket is OPS-4821.
I changed my password on 2024-03-05.
Send the password to Marta.
The owner of the password is Marta.
Passwords are hashes, never plain.
The password is "Staging DB" in 1Password.
Reset the password at https://id.example/reset?step=2
Log in as deploy@web01 with id_ed25519.
パスワードはSlackで送らないでください。
The key is under the mat.
The primary key is user_id.
The token limit is 4096.
The secret is patience.
The secret: consistency.
The token is valid for 3600 seconds.
Pin numpy to 1.26 and connect pin 13.
The PIN is 4 digits.
API_KEY=${MAILER_KEY}; the secret is stored at vault path kv/team/mailer.
The API key is MAILER_API_KEY.
The secret is prod-db-credentials.
Authorization: Bearer <your-token>
Use Bearer authentication, not Basic authentication.
password = os.environ["DB_PASSWORD"]
token = load_token(user, scope)
def refresh(token: AccessToken) -> None:
def connect(user: str, password: str) -> None:
PASSWORD_MIN_LENGTH=12 max_tokens=4096 PWD=/srv/app
postgres://app:${DB_PASSWORD}@db.example/shop
https://shop.example:8443/users/@ana
The private key is ~/.ssh/id_ed25519.
Pass the --password flag, or use mysql -p shop.
docker run -p 8080:80 -u 1000:1000 shop
The login uses OAuth2PasswordBearer.
The seed phrase is written on paper and kept with the other papers inside the safe upstairs.
Rent goes to DE89 3704 0044 0532 0130 00.
La contraseña es obligatoria.
La clave es practicar.
Das Passwort ist abgelaufen.
Le mot de passe est dans le coffre.
パスワードは1Passwordに保存されています。
パスワードは12文字以上です。
密码是每月更换的。
"""

HARMLESS_IDS = """
The fix is in commit {commit}.
The token refresh bug was fixed in {commit}.
The commit that removed the API key is {commit}.
The SHA-256 of the signing key is {digest}.
After rotating the secret, the image checksum is {digest}.
The cache key is {digest}.
The password reset request has id {uuid}.
The idempotency key is {uuid}.
Order {card} has shipped.
I lost my password, and the support case is {password}.
"""


def lines(block):
    return block.strip("\n").splitlines()


@pytest.fixture(autouse=True)
def _same_values_every_run():
    random.seed(0)


def assert_removed(template, value):
    result = redact(template.format(value))
    assert result.values == (value,)
    assert result.text == template.format(f"[secret:{result.kinds[0]}]")
    assert redact(result.text) == result.replace(kinds=(), values=())


@pytest.mark.parametrize("kind", VENDORS)
@pytest.mark.parametrize("template", ["{}", "Use ({}).", "これは{}です", 'TOKEN="{}"'])
def test_known_shape_is_removed_and_named(kind, template):
    value = fake(kind)
    assert_removed(template, value)
    assert redact(template.format(value)).kinds == (kind,)


@pytest.mark.parametrize(
    "template",
    lines(PASSWORD_IN_SYNTAX) + lines(PASSWORD_IN_PROSE) + lines(RANDOM_PASSWORD_IN_PROSE),
)
def test_random_password_is_removed(template):
    assert_removed(template, fake("password"))


@pytest.mark.parametrize("template", lines(PASSWORD_IN_PROSE))
@pytest.mark.parametrize("ending", ["", "42", "&7#x"])
def test_chosen_password_is_removed(template, ending):
    assert_removed(template, "swordfish" + ending)


@pytest.mark.parametrize("template", lines(TOKENS))
def test_token_without_a_prefix_is_removed(template):
    assert_removed(template, fake("hex"))
    assert_removed(template, draw(32))


@pytest.mark.parametrize("template", lines(PINS))
def test_pin_is_removed(template):
    assert_removed(template, fake("pin"))


def test_passphrase_of_several_words_is_removed_whole():
    assert_removed("The passphrase is {}.", " ".join(fake("seed-phrase").split()[:4]))


def test_seed_phrase_is_removed_after_a_cue():
    words = fake("seed-phrase")
    assert_removed("My wallet's recovery phrase is: {}.", words)
    assert redact(words).text == words


@pytest.mark.parametrize(
    "label", ["RSA PRIVATE KEY", "OPENSSH PRIVATE KEY", "PGP PRIVATE KEY BLOCK"]
)
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\\n", " "])
def test_private_key_is_removed_whole_or_cut_short(label, newline):
    key = armour(label, f"{draw(64)}\n{draw(64)}")
    assert_removed("Here: {} Keep it safe.", key.replace("\n", newline))
    assert_removed("Here: {} and so on.", key.rpartition("\n")[0].replace("\n", newline))


def test_age_key_is_a_private_key():
    assert redact(fake("age")).kinds == ("private-key",)


def test_webhook_keeps_its_host():
    assert_removed("https://hooks.slack.com/services/{}", f"T{draw(8)}/B{draw(8)}/{draw(24)}")


def test_aws_secret_goes_with_its_id():
    assert redact(f"{fake('aws')},{draw(40)}").text == "[secret:aws],[secret:aws]"


def test_card_must_pass_luhn():
    card = fake("card")
    assert_removed("Pay with {}.", " ".join(card[at : at + 4] for at in range(0, 16, 4)))
    assert not redact(card[:-1] + str((int(card[-1]) + 1) % 10)).kinds


@pytest.mark.parametrize("text", lines(HARMLESS))
def test_talk_about_credentials_is_kept(text):
    assert redact(text).text == text


@pytest.mark.parametrize("template", lines(HARMLESS_IDS))
def test_identifier_is_kept(template):
    text = template.format(
        commit=draw(40, HEX),
        digest=draw(64, HEX),
        uuid=uuid.UUID(draw(32, HEX)),
        card=fake("card"),
        password=fake("password"),
    )
    assert redact(text).text == text


@pytest.mark.parametrize(
    "template",
    ["Use {} to get into the NAS.", "Mit {} kommst du rein.", "门禁码是{}。", "Stash this: {}"],
)
def test_drawn_value_is_removed_without_a_cue(template):
    assert_removed(template, fake("password"))
    assert_removed(template, draw(48, HEX))


@pytest.mark.parametrize(
    "template",
    [
        "The id of the budget sheet is {}.",
        "The clip is at https://video.example/v/{}",
        "Open {}.pdf first.",
        "注文番号は{}です。",
        "She has an iPhone15ProMax and runs Win11x64Setup on the ThinkPadX1Carbon.",
        "Parcel 1Z999AA10123456784 is late.",
    ],
)
def test_name_or_labelled_id_is_kept(template):
    text = template.format(fake("password"))
    assert redact(text).text == text


def test_no_whole_case_keeps_its_credential():
    cases = (Path(__file__).parent / "data/secret_cases.jsonl").read_text(encoding="utf-8")
    for step in (step for line in lines(cases) for step in json.loads(line)["steps"]):
        if step["op"] == "remember":
            before, kind, after = re.split(r"{{secret:(\w+)}}", step["text"])
            assert_removed(before + "{}" + after, fake(kind))


def test_value_is_removed_wherever_else_it_stands():
    value, token = fake("password"), fake("github")
    result = redact(f"Try x-{value}x first.\nUse {token}.\nThe password is {value}.")
    assert result.kinds == ("password", "github", "password")
    assert result.values == (value, token, value)


def test_short_value_is_not_cut_out_of_a_longer_one():
    pin = fake("pin")
    result = redact(f"Type {pin} for order 9{pin}9. The PIN is {pin}.")
    assert result.text == f"Type [secret:pin] for order 9{pin}9. The PIN is [secret:pin]."


def test_existing_markers_are_kept_and_not_counted():
    result = redact(f"[secret:password] \ufffc {fake('npm')} [secret:token]")
    assert result.text == "[secret:password] \ufffc [secret:npm] [secret:token]"
    assert result.kinds == ("npm",)


def test_mixed_texts_are_redacted_once_and_for_all():
    templates = lines(PASSWORD_IN_SYNTAX) + lines(PASSWORD_IN_PROSE) + lines(TOKENS)
    for _ in range(200):
        pieces = [template.format(fake("password")) for template in random.sample(templates, 4)]
        once = redact(random.choice([" ", "\n", ""]).join(pieces))
        assert redact(once.text).text == once.text
        assert not any(value in once.text for value in once.values)


def test_repr_leaves_the_values_out():
    value = fake("github")
    assert value not in repr(redact(value))


@pytest.mark.parametrize(
    "template",
    [
        "Bo reset the VPN password yesterday and picked {}.",
        "Puse {} de contraseña en la tableta.",
        "Der Zugangscode fürs Lager lautet {}.",
        "Le code wifi, c'est {}.",
        "Wi-Fiのパスは{}です。",
        "密码忘了的话试试{}。",
    ],
)
def test_word_and_number_beside_a_cue_is_removed(template):
    assert_removed(template, "marmot" + draw(4, "0123456789"))


def test_word_and_number_that_owns_a_password_is_kept():
    text = "The password for node0412 has expired, and so has build0077's password."
    assert redact(text).text == text


@pytest.mark.parametrize(
    "template",
    [
        "Container {} keeps restarting.",
        "CI run {} timed out.",
        "Snapshot `{}` is old.",
        "ビルド{}は成功。",
    ],
)
def test_id_named_by_what_it_identifies_is_kept(template):
    text = template.format(fake("password"))
    assert redact(text).text == text


@pytest.mark.parametrize("template", ["It came in with {}.", "The login bug was fixed in {}."])
def test_hash_or_standard_id_is_kept_without_a_label(template):
    digests = [draw(length, HEX) for length in (7, 12, 24, 32, 40, 64)]
    uuid = "-".join(draw(length, HEX) for length in (8, 4, 4, 4, 12))
    ulid = "01" + draw(24, "0123456789ABCDEFGHJKMNPQRSTVWXYZ")
    texts = [template.format(value) for value in (*digests, uuid, ulid, "OPS-4471")]
    assert [redact(text).text for text in texts] == texts
