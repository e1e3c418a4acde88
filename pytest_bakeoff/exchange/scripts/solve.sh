#!/bin/bash
git -C "${TESTBED:-/testbed}" apply --whitespace=nowarn < "$(dirname "$0")/solution.patch"
