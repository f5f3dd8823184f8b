# Snakemake 8 and later read this in place of config.yaml, which gives the reasons. They need the plug-in
# snakemake-executor-plugin-cluster-generic.
executor: cluster-generic
cluster-generic-submit-cmd: submit.py
cluster-generic-status-cmd: status.py
cluster-generic-cancel-cmd: scancel
jobs: 100
max-status-checks-per-second: 5
retries: 2
keep-going: true
rerun-incomplete: true
show-failed-logs: true
latency-wait: 60
scheduler: greedy
