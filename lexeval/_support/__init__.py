"""Plumbing that every part uses: files, tables for display, progress bars and downloads."""
