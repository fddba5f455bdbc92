import '@fontsource-variable/inter/wght.css';
import '@fontsource-variable/jetbrains-mono/wght.css';
import './ui/theme.css';
import './ui/layout.css';
import './ui/controls.css';
import './ui/content.css';
import { QueryClientProvider } from '@tanstack/react-query';
import { createRoot } from 'react-dom/client';
import { fetchFirstScreen } from './data/first-screen.ts';
import { followChanges, queryClient } from './data/queries.ts';
import { followOpenedBundles } from './plugins/offers.ts';
import { App } from './shell/app.tsx';
import { followCommands } from './shell/commands.ts';

followChanges();
followCommands();
followOpenedBundles();
await fetchFirstScreen();

createRoot(document.getElementById('root') as HTMLElement).render(
  <QueryClientProvider client={queryClient}>
    <App />
  </QueryClientProvider>,
);
