# A capability token for the task, and no other check
mode: observe
