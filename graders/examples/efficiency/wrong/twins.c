int has_twins(int *values, int count)
{
	for (int i = 0; i < count; i++)
		for (int j = 0; j < i; j++)
			if (values[i] == values[j])
				return 1;
	return 0;
}
