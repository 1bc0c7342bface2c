"""The membrane: the kinds of thing that can be defined and signed, and the one path that does both."""
