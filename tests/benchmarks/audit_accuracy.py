"""Precision and recall of the audit against the labels in audit_labels.csv.

FOLDER holds REPOSITORY.jsonl for each repository of the labels, made by `bakeoff mine`.
The rubric for the labels is in docs/figures.md.

    python tests/benchmarks/audit_accuracy.py FOLDER tuning
"""

import argparse
import csv
from pathlib import Path

from pytest_bakeoff.audit.auditor import Auditor
from pytest_bakeoff.formats.tasks import read_tasks
from pytest_bakeoff.preparation.harness import Harness


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("set", choices=["tuning", "held-out"])
    arguments = parser.parse_args()
    with Path(__file__).with_name("audit_labels.csv").open() as stream:
        rows = [row for row in csv.DictReader(stream) if row["set"] == arguments.set]
    tasks = {
        task.id: task
        for name in {row["repository"] for row in rows}
        for _, task in read_tasks(arguments.folder / f"{name}.jsonl")
    }
    auditor = Auditor(Harness())
    findings = {row["id"]: auditor.audit(tasks[row["id"]]).findings for row in rows}
    for label, kind in (("leaks", "leak"), ("unfair", "fairness")):
        labelled = {row["id"] for row in rows if row[label] == "yes"}
        flagged = {
            name: evidence
            for name, found in findings.items()
            if (
                evidence := [
                    f.evidence for f in found if f.kind == kind and not f.removed_by_sealing
                ]
            )
        }
        both = len(labelled & flagged.keys())
        print(f"{label}: precision {both}/{len(flagged)}, recall {both}/{len(labelled)}")
        for name in sorted(labelled | flagged.keys()):
            verdict = "missed" if name not in flagged else "right" if name in labelled else "wrong"
            print(f"  {verdict:6}  {name}  {' '.join(flagged.get(name, []))[:200]}")


if __name__ == "__main__":
    main()
