# Tests of the output directory, stdout and stderr, which all subcommands share.

# A rerun removes the stale outputs of the previous run, and nothing else.
mkdir out
echo mine | tee out/{notes.txt,planes-2.png} >/dev/null
run_somkit explore "$iris" --size 4x4 --planes --clusters 2 --path --out out
echo edited >>out/transitions.csv
run_somkit classify "$iris" --size 3x3 --out out
run_somkit explore "$iris" --size 4x4 --out out
grep -q '^removed clusters.csv, planes.png,' log
test ! -e out/planes.png -a ! -e out/clusters.csv
test -s out/notes.txt -a -s out/planes-2.png -a -s out/transitions.csv -a -s out/model.h

# The map that --map reads is kept, and any other is stale.
run_somkit explore "$iris" --map out/map.som --out out
cp out/map.som copy.som
run_somkit explore "$iris" --map copy.som --out out
test ! -e out/map.som

# An input is never overwritten.
expect_error explore out/samples.csv --size 4x4 --out out
grep -q 'would be overwritten' log

# A failed write leaves every existing file unchanged.
cp -r out backup
(trap '' XFSZ && ulimit -f 4 && expect_error classify "$iris" "$iris" --size 4x4 --out out)
diff -r backup out

# So does a failure between renames. A directory blocks the backup of the fourth file.
mkdir -p {out,backup}/.samples.csv.somkit-backup/occupied
expect_error explore "$iris" --size 5x5 --planes --out out
grep -q 'cannot replace .*samples.csv' log
diff -r backup out

# A broken pipe on stdout is not an error.
"$somkit" explore "$iris" --out piped 2>log | true
test -s piped/map.png -a ! -s log

# An input may be a pipe.
run_somkit classify <(cat "$iris") --size 3x3 --out from-pipe
cmp {out,from-pipe}/model-i8.som

# A long run shows progress on a terminal. The timeout ends it.
script -qec "TERM=xterm timeout --foreground 2 '$somkit' explore --epochs 10000000" /dev/null >log </dev/null || test $? = 124
grep -q 'training.* epoch [0-9]*/10000000' log
