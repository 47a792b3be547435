# A power pulse in the Bennett tube. The wall dries out, heats up, and rewets after a trip.
title: Power pulse with dryout and rewetting
tube:
  diameter: 12.624 mm
  heated_length: 5.5626 m
  wall: {material: nimonic-80a, thickness: 1.63 mm}
inlet: {mass_flux: 1342.7 kg/m2/s, subcooling: 116.3 kJ/kg}
outlet: {pressure: 6.895 MPa}
power:
  heat_flux: [[0 s, 620 kW/m2], [1 s, 100 %], [2 s, 150 %], [6 s, 150 %], [7 s, 7 %]]
time: {end: 40 s}
