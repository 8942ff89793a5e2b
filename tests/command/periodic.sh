# Tests of `somkit explore --periodic`, on dihedral angles.

# A trajectory of 20,000 frames that visits three basins 40 times. The "beta" basin spans ±180°.
generate '
  split("-65 -120 60", phi); split("-40 178 45", psi); split("alpha beta left", name)
  print "# dihedral angles in degrees"; print "time,phi,psi,label"
  for (row = 0; row < 20000; row++) {
    if (row % 500 == 0) basin = (basin + (uniform() < 0.3)) % 3 + 1
    angle = psi[basin] + 14 * normal()
    printf "%d,%.2f,%.2f,%s\n", 2 * row, phi[basin] + 12 * normal(), angle - 360 * (angle >= 180), name[basin]
  }' >dihedrals.csv

run_somkit explore dihedrals.csv --clusters auto --out linear
grep -q '^4 clusters' log

run_somkit explore dihedrals.csv --periodic phi=360 --periodic 3=360 --clusters auto --path --planes --out periodic
grep -q '^3 clusters' log
test "$(grep -cE '^cluster .: ([0-9]+) rows, \1 of them' log)" = 3
test "$(grep -c 'outlier\|sentinel' log)" = 0
grep -q '^39 transitions' log
test "$(head -1 periodic/transitions.csv)" = from,to_0,to_1,to_2
test "$(awk -F, 'NR > 1 { sum += $2 + $3 + $4 } END { print sum }' periodic/transitions.csv)" = 19999
grep -q 'Cluster of each row' periodic/map.svg
test -s periodic/planes.png

# The median is circular, and the nodes are in the range of the data.
awk -F, 'NR > 1 && $6 > 0 { exit !($4 > 177 && $4 < 179) }' periodic/clusters.csv
awk -F, 'NR > 1 && ($7 < -180 || $7 > 180) { exit 1 }' periodic/nodes.csv

# The saved map keeps the periods, so whole turns change nothing.
run_somkit explore dihedrals.csv --map periodic/map.som --out reloaded
cmp {periodic,reloaded}/samples.csv
awk -F, -v OFS=, 'NR > 2 && $3 < 0 { $3 += 360 } 1' dihedrals.csv >positive.csv
run_somkit explore positive.csv --map periodic/map.som --out shifted
cmp <(cut -d, -f1,2,4 periodic/samples.csv) <(cut -d, -f1,2,4 shifted/samples.csv)
run_somkit inspect periodic/map.som
grep -q '^feature "psi": offset -180.0, .* period 360.0' log

# One periodic feature can accompany linear ones, with or without scaling.
for option in --epochs=30 --no-scale; do
  run_somkit explore dihedrals.csv --periodic psi=360 --clusters auto --size 15x15 $option --out mixed
  grep -q '^3 clusters' log
done

printf 'heading,speed\n350,1\n10,2\n9999,3\n' >headings.csv
run_somkit explore headings.csv --periodic heading=360 --size 2x2 --out headings
grep -q 'such as 9999.0 at line 4.* are wrapped' log

expect_error explore headings.csv --periodic heading=0 --out refused
expect_error explore headings.csv --periodic bearing=360 --out refused
expect_error explore headings.csv --periodic heading=360 --periodic 1=180 --out refused
expect_error explore headings.csv --periodic heading=360 --target heading --out refused
expect_error explore headings.csv --periodic 1=360 --target heading --out refused
expect_error explore headings.csv --periodic heading=360 --map headings/map.som --out refused
test ! -e refused
