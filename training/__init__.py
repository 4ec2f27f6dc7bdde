"""Training a judge, a rubric generator or a report writer on a study. It needs no database.

`recipe`, `data` and `tasks` import no torch. The rest does, and only `pairmark train` imports it.
"""
