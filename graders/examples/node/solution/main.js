function countWords(text) {
  const counts = {};
  for (const word of text.split(/\s+/).filter(Boolean)) counts[word] = (counts[word] ?? 0) + 1;
  return counts;
}

if (require.main === module) {
  for (const [word, count] of Object.entries(countWords(process.argv[2]))) console.log(word, count);
}
