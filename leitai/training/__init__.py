"""The one trainer. It knows a task only through `task.Task`."""
