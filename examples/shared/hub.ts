/** The URL of a file in a model's repository on the Hugging Face hub. */
export const hubUrl = (repository: string, file: string) => `https://huggingface.co/${repository}/resolve/main/${file}`;

export async function fetchFromHub(repository: string, file: string): Promise<Response> {
  const response = await fetch(hubUrl(repository, file));
  if (!response.ok) throw new Error(`The hub answered ${response.status} for ${file} of ${repository}.`);
  return response;
}

export const jsonFromHub = async (repository: string, file: string) => (await fetchFromHub(repository, file)).json();
