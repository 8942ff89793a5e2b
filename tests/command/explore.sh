# Tests of `somkit explore`.

# print_wide_table COLUMN_COUNT: prints a header and five rows.
print_wide_table() {
  awk -v column_count="$1" 'BEGIN {
    for (row = 0; row < 6; row++)
      for (column = 1; column <= column_count; column++)
        printf "%s%s", row ? (row * column) % 7 + row / 4 : "f" column, column < column_count ? "," : "\n"
  }'
}

# It runs without arguments.
run_somkit explore
test -s target/explore/map.png

# A saved map reproduces its results for any column order, and reports absent columns.
run_somkit explore "$iris" --clusters auto --out trained
awk -F, -v OFS=, '{ print $5, $3, $1, $4, $2 }' "$iris" >shuffled.csv
run_somkit explore shuffled.csv --map trained/map.som --out reloaded
cmp trained/samples.csv reloaded/samples.csv
test "$(head -1 trained/samples.csv)" = x,y,distance,cluster,outlier,line,label
cut -d, -f2- "$iris" >absent-column.csv
run_somkit explore absent-column.csv --map trained/map.som --out reloaded
grep -q "$(head -1 "$iris" | cut -d, -f1).* absent" log

# An empty row keeps its line number.
run_somkit explore "$inputs/all-missing-row.csv" --size 3x3 --out empty-row
test "$(sed -n 3p empty-row/samples.csv)" = ,,,,3
test "$(wc -l <empty-row/samples.csv)" = 5

# Duplicate column names get a suffix, and formulas are escaped.
printf 'x,y,label\n1,2,=1+1\n3,5,-1\n' >xy.csv
run_somkit explore xy.csv --size 2x2 --out xy
test "$(head -1 xy/nodes.csv)" = x,y,u_matrix,sdh,hits,x_6,y_7
test "$(cut -d, -f6 xy/samples.csv | paste -sd' ')" = "label '=1+1 -1"

# A weight of 2 is equivalent to a repeated row, and a weight of 0 to a deleted row.
awk -F, '{ print $0 "," (NR == 1 ? "w" : NR % 3) }' "$iris" >weighted.csv
awk '{ for (n = NR == 1 ? 1 : NR % 3; n > 0; n--) print }' "$iris" >repeated.csv
run_somkit explore weighted.csv --weights 6 --size 6x6 --out weighted
run_somkit explore repeated.csv --size 6x6 --out repeated
cmp <(cut -d, -f3,6- weighted/nodes.csv) <(cut -d, -f3,6- repeated/nodes.csv)

# A repeated negative sentinel in a feature or the target is a missing value, but its rows have the
# highest outlier scores. Any other isolated value is data, unless --missing names it.
for cell in NA -9999 9999; do
  awk -F, -v OFS=, -v cell=$cell 'NR == 9 || NR == 10 { $1 = cell } NR == 70 || NR == 71 { $4 = cell } 1' "$iris" >sentinel.csv
  run_somkit explore sentinel.csv --target 4 --size 6x6 --out "sentinel$cell"
done
test "$(grep -c 'treated as data: 2; .* --missing=9999.0' log)" = 2
run_somkit explore sentinel.csv --target 4 --size 6x6 --missing=9999.0 --out sentinel-named
cmp sentinelNA/samples.csv sentinel-named/samples.csv
cmp <(cut -d, -f1-3,5- sentinelNA/samples.csv) <(cut -d, -f1-3,5- sentinel-9999/samples.csv)
test "$(sort -t, -k4,4gr sentinel-9999/samples.csv | sed -n 1,2p | cut -d, -f6 | sort -n | xargs)" = "9 10"

# Component planes are paginated, and very wide tables are accepted.
print_wide_table 145 >wide.csv
run_somkit explore wide.csv --size 2x2 --planes --out wide
test -s wide/planes.png -a -s wide/planes-2.png -a -s wide/samples.csv
print_wide_table 20000 >very-wide.csv
run_somkit explore very-wide.csv --size 2x2 --out very-wide
grep -q '20000 features' log

# clusters.csv has each cluster's size, medians and label counts, and nodes.csv its last column.
run_somkit explore "$iris" --clusters auto --out trained
grep -q '^2 clusters' log
grep -q '^runner-up counts: ' log
grep -q '^cluster 1: 50 rows, 50 of them "setosa"' log
features=$(head -1 "$iris" | cut -d, -f1-4)
test "$(head -1 trained/clusters.csv)" = "cluster,size,$features,label=setosa,label=versicolor,label=virginica"
test "$(sed -n 3p trained/clusters.csv)" = 1,50,5.0,3.4,1.5,0.2,50,0,0
test "$(head -1 trained/nodes.csv)" = "x,y,u_matrix,sdh,hits,$features,cluster"
test "$(awk -F, '$NF == 1 { hits += $5 } END { print hits }' trained/nodes.csv)" = 50
run_somkit explore shuffled.csv --map trained/map.som --out reloaded
cmp {trained,reloaded}/clusters.csv

# Two distant pairs of clusters give 2 and 4, one as the result and one as the first runner-up.
generate 'print "a,b"; for (row = 0; row < 2000; row++) print normal() + row % 2 * 60 "," normal() + row % 4 * 2.3' >pairs.csv
run_somkit explore pairs.csv --clusters auto --no-scale --out pairs
test "$(grep -oE '^[0-9]+ clusters|^runner-up counts: [0-9]+' log | tr -dc '0-9\n' | sort | xargs)" = "2 4"

# A feature named like a generated column gives way to it.
printf 'cluster,=size,label\n1,2,a\n3,5,@b\n' >names.csv
run_somkit explore names.csv --size 2x2 --clusters 1 --out names
test "$(head -1 names/nodes.csv)" = "x,y,u_matrix,sdh,hits,cluster_6,'=size,cluster"
test "$(head -1 names/clusters.csv)" = "cluster,size,cluster_3,'=size,label=@b,label=a"

# The held-out R² is high for a function of the features, and near 0 for noise. Without
# holding out, the second would be 0.1.
generate 'print "a,b,sum,noise"; for (row = 0; row < 500; row++) { a = normal(); b = normal(); print a "," b "," a + b "," normal() }' >targets.csv
run_somkit explore targets.csv --target sum --ignore noise --out targets
grep -q '^held-out R² 0\.9' log
run_somkit explore targets.csv --target noise --out targets
grep -qE '^held-out R² (-|0\.0[0-4])' log
