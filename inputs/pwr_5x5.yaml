# A PWR 5x5 bundle of heater rods, with a hot centre and mixing-vane grids.
title: PWR 5x5 bundle
bundle:
  square: {rods_per_side: 5, pitch: 12.6 mm, rod_diameter: 9.5 mm, canister_width: 65 mm}
  heated_length: 3.66 m
  radial_power:                  # relative, one list a row of rods
    - [0.85, 0.85, 0.85, 0.85, 0.85]
    - [0.85, 1.00, 1.00, 1.00, 0.85]
    - [0.85, 1.00, 1.05, 1.00, 0.85]
    - [0.85, 1.00, 1.00, 1.00, 0.85]
    - [0.85, 0.85, 0.85, 0.85, 0.85]
  spacers:
    - {coefficient: 1.0, heights: [0.5 m, 1.0 m, 1.5 m, 2.0 m, 2.5 m, 3.0 m, 3.5 m]}
  mixing: 0.05                   # turbulent exchange; about 0.005 without mixing vanes
inlet: {mass_flux: 3400 kg/m2/s, temperature: 293 degC}
outlet: {pressure: 15.5 MPa}
power:
  linear_rate: 30 kW/m           # mean over the heated rods
  shape: {cosine: 1.45}          # a chopped cosine, by its peak over its mean
