# Tests of `somkit monitor`.

# print_flag_table ROW_COUNT FLAG: prints a table with a numeric and a constant Boolean column.
print_flag_table() {
  awk -v row_count="$1" -v flag="$2" 'BEGIN {
    print "a,hot"
    for (row = 0; row < row_count; row++) print row * row % 37 "," flag
  }'
}

# It runs without arguments.
run_somkit monitor
test "$(head -1 target/monitor/scores.csv)" = score,anomaly,baseline_distance,line,feature
test "$(wc -l <target/monitor/scores.csv)" = 600

# A change in a Boolean feature that was constant during training raises an alarm.
print_flag_table 300 False >flag-clear.csv
print_flag_table 20 True >flag-set.csv
run_somkit monitor flag-clear.csv flag-set.csv --out flag
grep -q 'alarms on 20 of 20' log

# A range sensor that reads 65535 in a fifth of the normal rows raises few alarms.
awk 'BEGIN { print "range,load"; for (row = 0; row < 2000; row++) print (row % 5 ? 900 + row * row % 211 : 65535) "," row * 7 % 31 }' >range.csv
run_somkit monitor range.csv range.csv --out range
test "$(grep -c '^[0-9]*,1,' range/scores.csv)" -lt 60

# scores.csv gives the input line and the feature most to blame, as text.
generate 'print "a,=b"; for (row = 0; row < 500; row++) print normal() "," normal()' >normal.csv
printf 'a,=b\n0.1,0.2\n\n50.5,0.1\n0.2,-50.5\n0.1,NA\n' >faults.csv
run_somkit monitor normal.csv faults.csv --out blame
test "$(tail -3 blame/scores.csv | cut -d, -f2,4,5 | paste -sd' ')" = "1,4,a 1,5,'=b 1,6,'=b"

# A ground-truth column gives the labels, and has no effect on the scores.
truth=$fixtures/truth-column-as-feature
run_somkit monitor "$truth"-{normal,test}.csv --out truth
grep -q 'of 2 features' log
grep -qE '^label "1": alarms on [0-9] of 40' log
cut -d, -f1,2 "$truth-normal.csv" >unlabeled.csv
run_somkit monitor unlabeled.csv "$truth-test.csv" --label anomaly --out unlabeled
cmp {truth,unlabeled}/scores.csv
run_somkit monitor "$truth"-{normal,test}.csv --keep anomaly --out truth
grep -q 'of 3 features' log
expect_error monitor "$truth"-{normal,test}.csv --label absent --out truth

# Rows of only delimiters get no verdict.
run_somkit monitor "$fixtures"/empty-rows-alarm-{normal,test}.csv --out empty
grep -qE 'alarms on [0-2] of 30 test rows' log
test "$(grep -c '^[0-9]' empty/scores.csv)" = 30
printf 'a,=b\n0.1,0.2\n,\n0.2,0.1\n' >gap.csv
run_somkit monitor normal.csv gap.csv --out gap
test "$(sed -n 3p gap/scores.csv)" = ,,,3,
