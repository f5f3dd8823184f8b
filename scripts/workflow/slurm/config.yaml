# snakemake --profile THIS_FOLDER. An option on the command line replaces the one here.
# This file is for Snakemake 7; keep config.v8+.yaml in step with it.
cluster: submit.py
cluster-status: status.py
cluster-cancel: scancel
jobs: 100
max-status-checks-per-second: 5

# A killed job is submitted again, and one sample's failure doesn't stop the others.
retries: 2
keep-going: true
rerun-incomplete: true
show-failed-logs: true

# Seconds that a shared file system may take to show one node's file to another.
latency-wait: 60

# The default scheduler solves an integer program at each step, which is slow for thousands of jobs.
scheduler: greedy
