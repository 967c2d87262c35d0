package seal

import "os"

// On stays off until Flux's controllers fetch through bringup.
var On = os.Getenv("BRINGUP_SEAL") != ""
