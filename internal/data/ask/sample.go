package ask

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
)

const sampleRows = 600

// WriteSample writes salaries.csv into a folder and returns its path. The table
// is made up, and is the same every time.
func WriteSample(folder string) (string, error) {
	type option struct {
		name, currency string
		factor, perUSD float64
	}
	var (
		levels = []option{{name: "EN", factor: 0.55}, {name: "MI", factor: 0.8}, {name: "SE", factor: 1.1}, {name: "SE", factor: 1.2}, {name: "EX", factor: 1.5}}
		titles = []option{
			{name: "Data Scientist", factor: 1}, {name: "Data Engineer", factor: 1}, {name: "Data Analyst", factor: 0.75}, {name: "Machine Learning Engineer", factor: 1.1},
			{name: "Software Engineer", factor: 1}, {name: "Research Scientist", factor: 1.15}, {name: "Analytics Engineer", factor: 0.95}, {name: "Data Architect", factor: 1.15},
		}
		countries = []option{
			{"US", "USD", 1, 1}, {"US", "USD", 1.1, 1}, {"US", "USD", 0.9, 1}, {"GB", "GBP", 0.65, 0.8}, {"DE", "EUR", 0.6, 0.92},
			{"ES", "EUR", 0.42, 0.92}, {"CA", "CAD", 0.8, 1.35}, {"IN", "INR", 0.2, 82}, {"BR", "BRL", 0.28, 5},
		}
		given  = strings.Fields("Alma Bruno Chiara Dmitri Esther Farid Greta Hiro Ines Jonas Keiko Lars Maya Nadia Oscar Priya")
		family = strings.Fields("Abbott Berger Castillo Dubois Eriksen Fontaine Gupta Haddad Ivanov Jensen Kowalski Lindgren Moreau Novak")
	)
	random := rand.New(rand.NewPCG(1, 2))
	var table strings.Builder
	table.WriteString("work_year,experience_level,employment_type,job_title,salary,salary_currency,salary_in_usd,employee_residence,remote_ratio,company_location,company_size,fictitious_name,fictitious_surname\n")
	for range sampleRows {
		year, level, title, company := random.IntN(4), pick(random, levels...), pick(random, titles...), pick(random, countries...)
		remote, home := pick(random, 0, 0, 50, 100, 100), company
		if remote == 100 && random.IntN(5) == 0 {
			home = pick(random, countries...)
		}
		usd := 100 * int(level.factor*title.factor*company.factor*float64(1100+60*year+random.IntN(500)))
		fmt.Fprintf(&table, "%d,%s,%s,%s,%.0f,%s,%d,%s,%d,%s,%s,%s,%s\n", 2020+year, level.name, pick(random, strings.Fields("FT FT FT FT FT FT FT PT CT FL")...), title.name,
			float64(usd)*company.perUSD, company.currency, usd, home.name, remote, company.name, pick(random, "S", "M", "M", "L"), pick(random, given...), pick(random, family...))
	}
	path := filepath.Join(folder, "salaries.csv")
	return path, os.WriteFile(path, []byte(table.String()), 0o600)
}

func pick[T any](random *rand.Rand, options ...T) T { return options[random.IntN(len(options))] }
