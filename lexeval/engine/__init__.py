"""The engine that every suite runs on.

A suite describes each run as an `Experiment`, and puts its experiments in a `Workload`. Running that takes these steps:

1. `Workload.open` locks the folders, and loads each experiment's saved answers into an `Arm`.
2. `Runner.approve` prices what is left to send, and checks the API keys and the budget.
3. `Runner.advance` has a `WorkerPool` work on the remaining rows.
4. `Arm.answer` runs the suite's solver on one row and saves its output. The solver reaches its models through `Ask`.

`PartedWorkload` does the same for one part of a large corpus at a time.
"""
