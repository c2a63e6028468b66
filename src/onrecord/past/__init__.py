"""Imports the logs of earlier sessions. No other part of onrecord opens a transcript."""
