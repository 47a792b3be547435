# A pump trip in a PWR hot channel. The flow coasts down from 1 s; the scram follows 1.5 s later and leaves decay heat.
title: PWR pump trip with delayed scram
tube:
  pitch: 12.6 mm
  rod_diameter: 9.5 mm
  heated_length: 3.66 m
  fuel_rod: {}                   # the defaults: its stored heat outlasts the scram
inlet:
  mass_flux: [[0 s, 3400 kg/m2/s], [1 s, 100 %], [3 s, 80 %], [6 s, 62 %], [11 s, 44 %], [20 s, 30 %]]
  temperature: 293 degC
outlet: {pressure: 15.5 MPa}
power:
  linear_rate: [[0 s, 17.8 kW/m], [2.5 s, 100 %], [3.5 s, 70 %], [4.5 s, 15 %], [6 s, 7 %], [20 s, 4.5 %]]
  peaking: 1.5
  shape: {cosine: 1.45}
time: {end: 20 s}
