# A measured dryout test: Bennett, Hewitt, Kearsey and Keeys, AERE-R5373 (1967). This run was at or just short of
# dryout at the exit, so a good model gives a minimum DNBR near 1 there.
title: Bennett run 5238
tube:
  diameter: 12.624 mm
  heated_length: 5.5626 m
  wall: {material: nimonic-80a, thickness: 1.63 mm}
inlet:
  mass_flux: 1342.7 kg/m2/s
  subcooling: 116.3 kJ/kg
outlet:
  pressure: 6.895 MPa
power:
  heat_flux: 729.8 kW/m2
  shape: uniform
