
define guest-break
  set $guest_offset = $arg0 % $listing_span
  eval "break %08X.lst:%d", $arg0 - $guest_offset, $guest_offset / 4 + $listing_first_line
end
document guest-break
Stop at the guest's instruction at that address: guest-break 0x82001020
end

define guest-words
  set $guest_address = (unsigned int)($arg0)
  set $guest_count = 4
  if $argc > 1
    set $guest_count = $arg1
  end
  while $guest_count-- > 0
    set $guest_bytes = base + $guest_address
    printf "%08X: %02X%02X%02X%02X\n", $guest_address, $guest_bytes[0], $guest_bytes[1], $guest_bytes[2], $guest_bytes[3]
    set $guest_address += 4
  end
end
document guest-words
Show words of guest memory, in a frame of guest code: guest-words ADDRESS [COUNT]
end
