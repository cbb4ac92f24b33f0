"""Schedules, tasks, runs and the thread that makes them due. Knows no chat, asyncio or Textual."""
