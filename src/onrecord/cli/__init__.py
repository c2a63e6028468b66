"""The command line interface.

A command parses its arguments, calls the vault's API and prints the result. It holds no policy.
"""
