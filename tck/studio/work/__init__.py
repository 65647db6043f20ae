"""Long work, in a process of its own that outlives the page and the server. It reports through a note."""

NOTE = "job.json"
LOCK = "job.lock"
