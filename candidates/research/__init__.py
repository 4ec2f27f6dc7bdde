"""Search, and the workflows that write a report from it. Nothing here knows of Django, studies or jobs.

A workflow is a generator. It yields each `Ask` and `Search`, and is sent the reply. So a job can drive one through the
ledger, and a trainer can drive many in step.
"""
