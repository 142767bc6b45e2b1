# Real fields, read from the iris-sample-data package.
# British Crown copyright, used under the Open Government Licence.
air_temperature:
  description: Air temperature over North America, A1B scenario, 240×37×49
  file: A1B_north_america.nc
  variable: air_temperature
  dtype: float32
potential_temperature:
  description: Potential temperature, 15×100×100; its narrow range stresses rounding
  file: hybrid_height.nc
  variable: air_potential_temperature
  dtype: float32
sea_surface_temperature:
  description: Monthly sea surface temperature, 54×18×432, with land as the fill value 1e20
  file: ostia_monthly.nc
  variable: surface_temperature
  dtype: float32
ocean_temperature:
  description: Ocean model temperature, 148×180, with fill values
  file: orca2_votemper.nc
  variable: votemper
  dtype: float32
electron_density:
  description: Ionospheric electron density, 29×31×31, float64
  file: space_weather.nc
  variable: Ne
  dtype: float64
southern_oscillation:
  description: Southern Oscillation Index at Darwin, 1,776 months, with fill values
  file: SOI_Darwin.nc
  variable: SOI_Darwin
  dtype: float32
