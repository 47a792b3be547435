# A depressurisation of a boiling tube. The water flashes, and the wall gives up its stored heat.
title: Depressurisation from 7 to 4 MPa
tube: {diameter: 10 mm, heated_length: 3 m}
inlet:
  mass_flux: 1500 kg/m2/s
  temperature: 260 degC          # once the boiling point falls below this, the inlet flashes too
outlet:
  pressure: [[0 s, 7 MPa], [1 s, 7 MPa], [6 s, 4 MPa]]
power: {heat_flux: 900 kW/m2}
time: {end: 12 s}
