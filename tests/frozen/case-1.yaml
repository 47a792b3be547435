format_version: 1
title: Format 1
tube:
  pitch: 12.6 mm
  rod_diameter: 9.5 mm
  heated_length: 12 ft
  unheated_outlet: 0.3 m
  fuel_rod: {cladding: zircaloy, gap_conductance: 5700 W/m2/K}
  losses: [{height: 1.8 m, coefficient: 0.9}]
inlet:
  mass_flux: [[0 s, 3400 kg/m2/s], [1 s, 80 %]]
  temperature: 293 degC
outlet: {pressure: 15.5 MPa}
power: {linear_rate: 17.8 kW/m, peaking: {radial: 1.5}, shape: {cosine: 1.45}}
chf: {model: bowring, method: heat-balance}
closures: {void: bestion, friction: friedel}
nodes: 12
time: {end: 1 s, step: 0.25 s}
uncertainty:
  inlet.mass_flux: {normal: 3 %}
