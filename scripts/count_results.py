#!/usr/bin/env python3
"""usage: count_results.py STATUS LINT.log [JUNIT.xml ...]

Prints the totals of a CI run. A non-zero STATUS that no check explains, such as a failed build, counts as a failure.
"""
import re
import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree


def verdict(case: ElementTree.Element) -> str:
    kinds = {child.tag for child in case}
    return "failed" if kinds & {"failure", "error"} else "skipped" if "skipped" in kinds else "passed"


def main(status: str, lint_log: str, *reports: str) -> None:
    counts = Counter(re.findall(r"^lint: .*? (passed|failed|skipped)\b", Path(lint_log).read_text(), re.MULTILINE))
    for report in reports:
        counts.update(verdict(case) for case in ElementTree.parse(report).iter("testcase"))
    failed = max(counts["failed"], int(status != "0"))
    print(f"{counts['passed']} passed, {failed} failed, {counts['skipped']} skipped")


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
