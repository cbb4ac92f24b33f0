"""Joins the scheduler and the agent: conversations, fires, budgets and alerts. Emits events."""
