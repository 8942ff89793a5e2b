# Tests of `somkit classify`.

awk -F, -v OFS=, '{ print $5, $3, $1, $4, $2 }' "$iris" >shuffled.csv

# A row of outliers is reported, and does not degrade the accuracy.
{ cat "$iris" && echo 9999,9999,9999,9999,setosa; } >outliers.csv
run_somkit classify outliers.csv "$iris" --out model
grep -q '4 values are outliers: 9999.0 at line 152' log
test "$(grep -cE '^accuracy (f32|i16|i8) (0\.9[6-9]|1)' log)" = 3

# Faulty test rows have no effect on the models, including their anomaly thresholds.
awk -F, -v OFS=, 'NR > 1 && NR % 30 == 0 { $2 += 2.5 } { print }' "$iris" >faulty.csv
run_somkit classify "$iris" "$iris" --out clean-test
run_somkit classify "$iris" faulty.csv --out faulty-test
test "$(grep -c 'no anomaly threshold' log)" = 0
for file in model-f32.som model-i16.som model-i8.som inputs.json; do cmp {clean,faulty}-test/$file; done

# If f32 cannot resolve a feature, only the integer models are written.
awk 'BEGIN { print "hertz,label"; for (row = 0; row < 200; row++) printf "%.2f,c%d\n", 1e7 + row % 4 / 2 + row % 7 / 100, row % 4 }' >offset.csv
run_somkit classify offset.csv offset.csv --out clean-test
grep -q 'the f32 model is not written: "hertz"' log
test "$(grep -cE '^accuracy (i16|i8) 1' log)" = 2 -a ! -e clean-test/model-f32.som

# With --like, a model keeps the previous fingerprints, and a new class is an error.
grep -v virginica shuffled.csv >two-classes.csv
run_somkit classify two-classes.csv "$iris" --like model --out update
diff <(grep FINGERPRINT model/model.rs) <(grep FINGERPRINT update/model.rs)
sed s/setosa/rosa/ "$iris" >renamed.csv
expect_error classify renamed.csv "$iris" --like model --out update

# A single file gives its own test rows: a quarter of each class.
run_somkit classify "$iris" --size 3x3 --out single
grep -q '^111 rows to train on, 39 to test on, 4 features, 3 classes' log
test "$(grep -cE '^accuracy (f32|i16|i8) (0\.9|1)' log)" = 3

# Unlabeled files are classes, named after the files.
run_somkit classify "$fixtures"/{lime,plum}.csv --size 2x2 --out fruit
grep -q 'CLASS_NAMES: .* = \["lime", "plum"\]' fruit/model.rs
grep -q '^accuracy i8 1' log
for class in setosa versicolor virginica; do grep "label\|$class" "$iris" | cut -d, -f1-4 >$class.csv; done
run_somkit classify {setosa,versicolor,virginica}.csv --size 3x3 --out per-class
cmp {single,per-class}/model-i8.som

# Files that are not one class each are refused.
cp setosa.csv train.csv
cp virginica.csv test.csv
expect_error classify train.csv test.csv --out refused
expect_error classify setosa.csv --out refused
expect_error classify "$iris" setosa.csv --out refused
expect_error classify "$iris" "$iris" "$iris" --out refused
test ! -e refused

# The recording column is not a feature, and no recording is on both sides. The feature `source`
# repeats the recording's number, so that test-rows.bin shows which recordings were held out.
generate 'print "recording,source,level,label"
  for (row = 0; row < 240; row++) print row % 8 "," row % 8 "," normal() + 9 * (row % 2) ",c" row % 2' >recordings.csv
sed '2,$s/^/take-/' recordings.csv >named-recordings.csv
sed 1s/recording/subject/ recordings.csv >subjects.csv
for arguments in recordings.csv named-recordings.csv 'subjects.csv --group subject'; do
  run_somkit classify $arguments --size 2x2 --out grouped
  grep -q '^180 rows to train on, 60 to test on, 2 features' log
  test "$(od -An -td4 -w12 -v grouped/test-rows.bin | awk '{ print $1 }' | sort | uniq -c | xargs)" = "30 6 30 7"
done
run_somkit classify recordings.csv recordings.csv --size 2x2 --out grouped
grep -q 'FEATURE_NAMES: .* = \["source", "level"\]' grouped/model.rs
grep -E '^(recording|0|1),' recordings.csv >one-recording-per-class.csv
expect_error classify one-recording-per-class.csv --out refused
grep -q 'no group can be held out' log

# Names stay text in the generated sources and in predictions.csv.
sed '1s|^[^,]*|"a""*/\\"|; s/setosa/=1+1/; s|virginica|é??/|' "$iris" >names.csv
run_somkit classify names.csv --size 3x3 --out names
grep -qF '["a\"*/\\", ' names/model.rs
grep -qF '{"a\042*/\134", ' names/model.h
grep -qF '"\303\251\077\077/"' names/model.h
run_somkit predict names/model-i8.som names.csv --out names
test "$(sed -n 2p names/predictions.csv | cut -d, -f1,6)" = "'=1+1,'=1+1"
