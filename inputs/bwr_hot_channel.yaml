# The hot subchannel of a BWR, in British units, with a bottom-peaked shape and an unheated plenum.
title: BWR hot channel
tube:
  pitch: 0.64 in
  rod_diameter: 0.483 in
  heated_length: 146 in
  unheated_outlet: 14 in
  fuel_rod: {cladding_thickness: 0.032 in, gap: 0.004 in}
inlet: {mass_flux: 1.1 Mlbm/h/ft2, subcooling: 21 Btu/lbm}
outlet: {pressure: 1040 psia}
power:
  linear_rate: 5.4 kW/ft
  peaking: 1.4
  shape: {table: [[0 %, 0.4], [25 %, 1.4], [60 %, 1.1], [100 %, 0.3]]}
