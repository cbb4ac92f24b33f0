"""Styled text, word wrap and colours, for every widget. Text is never markup."""
