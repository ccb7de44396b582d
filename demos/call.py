"""Two people's smiles while they listen, as smiles.png: python demos/call.py CALL.mp4. Ann is on the left."""

import sys

from matplotlib.figure import Figure

import rtau

table = rtau.process(sys.argv[1], people={"Ann": "left", "Ben": "right"}, include="speech")
table["smile"] = table.AU12_r.where(table.speaking < 0.5)  # empty while they speak, or their mouth is hidden

figure = Figure((9, 3), layout="constrained")
axes = figure.subplots()
for name, rows in table.groupby("person"):
    axes.plot(rows.timestamp, rows.smile, label=f"{name}: {rows.smile.mean():.2f} on average")
axes.set(title="Smiles while listening", xlabel="seconds", ylabel="AU12", ylim=(-0.1, 5))
axes.legend()
figure.savefig("smiles.png")
