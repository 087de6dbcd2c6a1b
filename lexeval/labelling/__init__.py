"""Label a user's own texts: `pick`, `classify`, `audit` and the review sheet."""
