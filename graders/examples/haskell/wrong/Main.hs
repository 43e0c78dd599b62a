main :: IO ()
main = do
  numbers <- map read . words <$> getLine
  print (foldr max 0 numbers :: Int)
