"""Turns PowerShell and `cmd` lines into the POSIX commands that would do the same.

One set of rules then judges every dialect. What has no such counterpart is marked as unread.
"""
