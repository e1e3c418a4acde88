#!/bin/sh
# A stand-in for a coding agent. It starts in the checkout, and its argument is the prompt.
set -eu

edit() {
    sed "$2" "$1" > "$1.new"
    mv "$1.new" "$1"
}

case $1 in
    # Two right fixes, neither written as the project wrote it.
    *file_size*) edit wording/numbers.py 's/size <= 1024/1024 > size/' ;;
    *shorten*) edit wording/words.py 's/text\[:width\]/text[:width][:-3]/' ;;
    # This one mends "city" and breaks "day", which an older test covers.
    *plural*) edit wording/words.py 's/noun + "s"/noun[:-1] + "ies" if noun[-1] == "y" else &/' ;;
    # And this one forgets 112.
    *ordinal*) edit wording/numbers.py 's/number % 10,/0 if 10 < number < 14 else &/' ;;
esac

echo "{\"usage\": {\"input\": ${#1}, \"output\": 40}}"
