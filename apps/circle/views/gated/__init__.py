"""What the pages of products and of actions share: each passes a gate of rules, and is signed with the report."""
