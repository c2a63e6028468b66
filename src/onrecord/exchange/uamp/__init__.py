"""The Universal Agent Memory Protocol, version 1: its records, files and requests."""
