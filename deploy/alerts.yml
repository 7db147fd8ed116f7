groups:
  - name: judgecert
    rules:
      - alert: JudgecertDown
        expr: up{job="judgecert"} == 0
        for: 5m
        annotations:
          summary: judgecert does not answer, so producers are delivering without reflection.
      - alert: JudgecertJobsLag
        expr: max(judgecert_job_lag_seconds) > 300 or max(judgecert_jobs_failing) > 0
        for: 10m
        annotations:
          summary: Due jobs are not being done. Check the worker, beat and Redis, then the worker's log.
      - alert: JudgecertSpotChecksLate
        expr: max(judgecert_queue_age_seconds{queue="monitoring"}) > 10 * 86400
        annotations:
          summary: Spot checks have waited ten days. At fourteen, the grant is suspended.
      - alert: JudgecertGrantSuspended
        expr: max(judgecert_grants{status="suspended"}) > 0
        annotations:
          summary: A grant is suspended, for overdue spot checks or a failing judge. The overview says which.
      - alert: JudgecertJudgeFailing
        expr: max(judgecert_grants_suspended{reason="judge_failing"}) > 0
        annotations:
          summary: A granted judge is giving errors or unreadable scores. Check its vendor; the grant resumes by itself.
      - alert: JudgecertGrantUnmonitored
        expr: max(judgecert_grants_unmonitored) > 0
        annotations:
          summary: A grant has had no live call for a week. A producer that reflects without reporting is not monitored.
      - alert: JudgecertIdentityMismatch
        expr: max(increase(judgecert_decisions_total{reason="identity_mismatch"}[15m])) > 0
        annotations:
          summary: A producer is running a judge that its contract does not describe.
      - alert: JudgecertWebhookEndpointGone
        expr: max(judgecert_webhook_endpoints_gone) > 0
        annotations:
          summary: A receiver answered 410, and hears of no revocation. Remove it, or mend it and run judgecert ping-webhooks.
