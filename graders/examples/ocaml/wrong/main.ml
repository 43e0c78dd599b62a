let () =
  let numbers = List.map int_of_string (String.split_on_char ' ' (read_line ())) in
  Printf.printf "%d\n" (List.fold_left max 0 numbers)
