"""Speed, measured against what a user would pick instead."""
