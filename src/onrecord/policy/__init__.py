"""The decision rules, as pure functions that use no file, socket or clock.

Their word lists and patterns are in `data/`.
"""
