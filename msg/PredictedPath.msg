# One object's forecast, with what it takes to remove it from the image and draw it elsewhere.

uint32 id
bool seen
bool free               # in free flight, and not held, rolling or on a string
bool metric             # this path has metres, also if others in the message lack them
float64 x               # px, at mid-exposure
float64 y
float64 vx              # px/s
float64 vy
float64 radius          # px
float64 confidence      # 0 to 1
float64[3] colour       # blue, green, red from 0 to 255, as it would look without blur
float64[] streak        # x0, y0, x1, y1, ...: its centre at equal steps through the exposure, in px
ForecastPoint[] future  # at steps of at most one frame
