main :: IO ()
main = do
  numbers <- map read . words <$> getLine
  print (maximum numbers :: Int)
