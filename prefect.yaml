# Every deployment. `newstape up` applies this file, with the `cutoff` schedule moved to the home's
# exchange. On your own server, create the process pools `cpu` and `gpu`, then `prefect deploy --all`.
name: newstape

# Workers run the installed package.
pull: []

deployments:
  - name: daily
    entrypoint: flows.daily.daily
    work_pool: {name: cpu}
    schedules:
      - slug: cutoff
        cron: "0 9 * * 1-5"
        timezone: America/New_York
        parameters: {scheduled: true}

  - name: poll
    entrypoint: flows.poll.poll
    work_pool: {name: cpu}
    schedules:
      - slug: through-the-day
        cron: "10,40 * * * *"
        timezone: UTC

  - name: embed
    entrypoint: flows.gpu.gpu_job
    work_pool: {name: gpu}

  - name: retrain
    entrypoint: flows.train.train
    work_pool: {name: cpu}
    triggers:
      - name: newstape retrains on lost skill
        expect: [newstape.drift.skill]
        parameters: {force: true}

  - name: backtest
    entrypoint: flows.backtest.backtest
    work_pool: {name: cpu}

  - name: rank
    entrypoint: flows.rank.rank
    work_pool: {name: cpu}

  - name: drift
    entrypoint: flows.drift.drift
    work_pool: {name: cpu}

  - name: backfill
    entrypoint: flows.backfill.backfill
    work_pool: {name: cpu}
