"""When a task is due: the grammar, zones and calendar arithmetic. Pure rules that take the time as an argument."""
